export { initStack } from '../../definition/init.js';
