/**
 * Lamp posts along the streets, and the light that they throw after dark.
 *
 * @import { Pose } from '../polyline.js'
 * @import { GroundPlan } from './ground-plan.js'
 */

import * as THREE from '/vendor/three.js';
import { beside, lengthOf, poseAlong } from '../polyline.js';
import { Mesher, chance, colors } from './mesher.js';
import { Halos, SHINE, layer, spot } from './surfaces.js';

const [IRON, LAMPLIGHT] = colors('#69717b', '#ffc98a');
const EVERY_M = 45;
const HEIGHT_M = 6;
const REACH_M = 1.6;
const POOL_M = 24;

/** @param {GroundPlan} plan */
export function buildStreetLamps(plan) {
  /** The lamp posts, each facing the road. @type {Pose[]} */
  const posts = [];
  for (const { line, level, rank } of plan.verges) {
    if (level !== 'ground' || rank === 0) continue;
    for (let alongM = 4 + chance(...line[0]) * 20; alongM < lengthOf(line) - 6; alongM += EVERY_M) {
      const pose = poseAlong(line, alongM);
      const position = beside(pose, 0, -0.8);
      if (plan.isFree(position, 0.5)) posts.push({ position, heading: pose.heading + Math.PI / 2 });
    }
  }
  const shape = new Mesher();
  shape.box({ position: [0, 0, 0], heading: 0 }, [0.12, 0.12, HEIGHT_M], IRON);
  shape.box({ position: [REACH_M / 2, 0, HEIGHT_M], heading: 0 }, [REACH_M, 0.08, 0.08], IRON);
  shape.box({ position: [REACH_M, 0, HEIGHT_M - 0.06], heading: 0 }, [0.7, 0.28, 0.14], IRON);
  const poles = new THREE.InstancedMesh(
    shape.geometry(),
    new THREE.MeshLambertMaterial({ vertexColors: true }),
    posts.length,
  );
  const map = spot([
    [0, '#fff'],
    [0.3, '#fff9'],
    [0.65, '#fff2'],
    [1, '#fff0'],
  ]);
  const poolLight = new THREE.MeshBasicMaterial({ map, color: LAMPLIGHT, ...SHINE, ...layer('guide') });
  const pools = new THREE.InstancedMesh(
    new THREE.PlaneGeometry(POOL_M, POOL_M).translate(3, 0, 0.16),
    poolLight,
    posts.length,
  );
  const halos = new Halos(posts.length, 2);
  posts.forEach((post, index) => {
    const matrix = new THREE.Matrix4().makeRotationZ(post.heading).setPosition(...post.position);
    poles.setMatrixAt(index, matrix);
    pools.setMatrixAt(index, matrix);
    halos.shine(beside(post, REACH_M, 0, HEIGHT_M - 0.2), LAMPLIGHT);
  });
  return {
    group: new THREE.Group().add(poles, pools, halos),
    /** @param {number} darkness From 0 by day to 1 at night. */
    setDarkness(darkness) {
      pools.visible = halos.visible = darkness > 0;
      poolLight.opacity = darkness * 0.26;
    },
  };
}
