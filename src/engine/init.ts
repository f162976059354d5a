export { initStack } from '../stack/init.js';
