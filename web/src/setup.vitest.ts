// What browsers have as globals, and Node.js 18 does not.

import { File } from "node:buffer";
import { webcrypto } from "node:crypto";
import { beforeEach, vi } from "vitest";

beforeEach(() => void vi.stubGlobal("File", File).stubGlobal("crypto", webcrypto));
