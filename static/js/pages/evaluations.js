/** `/evaluations`: all of them, one of them, or two compared, as the address says. */

import { showComparison } from '../evaluations/comparison.js';
import { showEvaluation } from '../evaluations/detail.js';
import { showOverview } from '../evaluations/overview.js';

/** @param {import('../router.js').PageContext} context */
export function show(context) {
  const [id, other] = [context.query.get('id'), context.query.get('compare')];
  if (!id) return showOverview(context);
  return other ? showComparison(id, other, context) : showEvaluation(id, context);
}
