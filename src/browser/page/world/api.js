// What Rust may call in the isolated world.

import { aim, aimThroughFrame, isWired, lieWithin, narrow, pressVerdict, select } from "./aim.js";
import { capture } from "./capture.js";
import { chooseNative, offerOf, turnList } from "./choices.js";
import { adoptRoot, elementOf, idOf } from "./dom.js";
import { dropFocus, focusedId, inspect, pick, readText, takeFocus } from "./fields.js";
import { bringIntoView, dropWelcomed, isInSight, openerOf, paneAround, scrollPane, submittersOf, unopened } from "./reach.js";
import { blockedSubmit, finalInput, guardSubmits } from "./submits.js";
import { measureElement, measurePage, resumeMotion, stillMotion } from "./picture.js";
import { badSelector, fetchBounded, readContent, readLinks, readRecords, readTables } from "./read.js";
import { begin, work } from "./work.js";

Object.assign(globalThis, {
  portolan: {
    badSelector, fetchBounded, readContent, readLinks, readRecords, readTables,
    measureElement, measurePage, resumeMotion, stillMotion, adoptRoot, aim, aimThroughFrame, begin, capture, elementOf, idOf, isWired, lieWithin, narrow, pressVerdict, select, work },
});

// What the steps of a program need.
Object.assign(/** @type {any} */ (globalThis).portolan, {
  blockedSubmit, dropFocus, finalInput, focusedId, guardSubmits, inspect, pick, readText, takeFocus,
  chooseNative, offerOf, turnList,
  bringIntoView, dropWelcomed, isInSight, openerOf, paneAround, scrollPane, submittersOf, unopened,
});
