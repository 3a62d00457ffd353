/** Whether the screen is small. Keep the query the same as in workspace.css. */
export const compact = matchMedia('(max-width: 899px), (max-height: 599px)');
