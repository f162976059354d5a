export { findStackFile } from '../../stack/find-stack-file.js';
