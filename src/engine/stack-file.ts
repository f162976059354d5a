export { findStackFile } from '../stack/load.js';
