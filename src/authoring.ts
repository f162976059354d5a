// It is gathered inside the stack layer, whose loader hands it to stack files.
export * from './stack/authoring.js';
