import js from '@eslint/js';
import globals from 'globals';

// Run from the top of the repository, which is what these paths are relative to.
export default [
  { ignores: ['target/', '**/node_modules/', 'tests/.cache/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
    },
  },
  { files: ['static/**/*.js'], languageOptions: { globals: globals.browser } },
  // A test also holds functions that it hands to the browser.
  { files: ['tests/**/*.js'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
