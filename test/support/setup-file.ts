// Runs before each test file.
import { expect } from 'vitest';
import { PROBLEM_CODES } from '../../src/core/problem-codes.js';
import { recordAssertedCodes } from './asserted-codes.js';

recordAssertedCodes(String(expect.getState().testPath), PROBLEM_CODES);
