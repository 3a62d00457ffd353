/** The lists that both a live session and a hunt are set up with. */

export const ASSISTS = [
  { value: 'guarded', label: 'Guarded' },
  { value: 'open', label: 'Open: may crash' },
];

export const BRIEFINGS = [
  { value: 'advice', label: 'Advice', about: 'each option comes with its consequences and a verdict on them' },
  { value: 'forecast', label: 'Forecast', about: 'each option comes with its measured consequences, and no verdict' },
  { value: 'scene', label: 'Scene', about: 'each option says only what the move does' },
];
