// What Rust may call in the isolated world.

import { aim, aimThroughFrame, isWired, lieWithin, narrow, pressVerdict, select } from "./aim.js";
import { capture } from "./capture.js";
import { adoptRoot, elementOf, idOf } from "./dom.js";
import { begin, work } from "./work.js";

Object.assign(globalThis, {
  portolan: { adoptRoot, aim, aimThroughFrame, begin, capture, elementOf, idOf, isWired, lieWithin, narrow, pressVerdict, select, work },
});
