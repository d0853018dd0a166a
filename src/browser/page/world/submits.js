// Which submits are final, the guard that swallows them, and submits that the browser's validation blocked.

import { rejectedFields } from "./changes.js";
import { closest, elementAt, elementOf, focusedElement, isRendered, parentOf, rootWatchers } from "./dom.js";
import { forgetLabels, nameOf, textOf } from "./names.js";
import { isPassword, roleOf } from "./roles.js";

const FINAL_WORDS =
  /^(\S+ ){0,2}?(submit|send|publish|pay|purchase|buy|donate|transfer|withdraw|delete|remove|destroy|erase|deploy|merge|unsubscribe)\b|^(post|tweet|reply|order|book|subscribe|confirm|(place|complete|cancel) (\S+ )?(order|booking|payment|subscription))\b/i;
const HARMLESS_WORDS = /^(search|find|filter|(apply|remove|clear) (\S+ )?filters?|submit (search|query)|(log|sign) ?(in|on)|next|back|previous|preview|(order|sort) by|order (history|details|status))\b/i;
const DESTRUCTIVE_WORDS = /^(delete|remove|destroy|erase|unsubscribe)\b/i;
export const BUTTONS = "button,input[type=submit],input[type=button],input[type=image],[role=button]";
const PRESSED = `${BUTTONS},a,[role=link],[role=menuitem],label,input,select,textarea,summary,[role=tab],[role=option]`;

/** What a control is called. @param {Element} control */
export function captionOf(control) {
  return nameOf(control, roleOf(control)) || textOf(control);
}

/** The form that a press on `control` submits. @param {Element | null} control */
export function submittedBy(control) {
  const isButton = control instanceof HTMLButtonElement || control instanceof HTMLInputElement;
  return isButton && /^(submit|image)$/.test(control.type) ? control.form : null;
}

/** A field called `elements` or `method` hides the form's own property of that name. @param {HTMLFormElement} form */
export function controlsOf(form) {
  return [.../** @type {HTMLFormControlsCollection} */ (Reflect.get(HTMLFormElement.prototype, "elements", form))];
}

/** Whether the form only searches or logs in. @param {HTMLFormElement} form */
function isHarmless(form) {
  const typed = controlsOf(form).filter((field) => /^(textbox|searchbox|combobox|spinbutton)$/.test(roleOf(field)) && isRendered(field));
  const isOnly = (/** @type {string} */ selector) => typed.length === 1 && typed[0].matches(selector);
  const method = form.getAttribute("method")?.toLowerCase() ?? (form.hasAttribute("action") ? "get" : "");
  if (method === "get" || method === "dialog" || closest(form, "search,[role=search]")) return true;
  if (isOnly("[type=search],[role=searchbox],[name=q],[name*=query i],[name*=search i],[placeholder*=search i],[aria-label*=search i]")) return true;
  const passwords = typed.filter(isPassword);
  const logsIn = passwords.length === 1 && typed.length <= 2 && !passwords[0].matches("[autocomplete=new-password]");
  return logsIn || isOnly("[autocomplete~=username],[autocomplete=one-time-code]");
}

/**
 * What to call the submit, if it is final.
 * @param {HTMLFormElement} form
 * @param {Element | null | undefined} button
 */
function finalSubmit(form, button) {
  const caption = button ? captionOf(button) : "";
  if (HARMLESS_WORDS.test(caption)) return null;
  // "Submit" says nothing of what the form is for; "Delete" or "Sign up" does.
  const saysSo = (FINAL_WORDS.test(caption) && !/^submit$/i.test(caption)) || /^(sign ?up|register|create)\b/i.test(caption);
  return saysSo || !isHarmless(form) ? caption || "a form's submit" : null;
}

/** What to call a press on `element`, if it is final. @param {Element | null} element */
function finalPress(element) {
  const control = closest(element, PRESSED) ?? element;
  if (!control) return null;
  const form = submittedBy(control);
  if (form) return finalSubmit(form, control);
  const caption = captionOf(control);
  if (control.matches(":is([data-method],[data-turbo-method]):not([data-method=get i],[data-turbo-method=get i]),[hx-delete]")) return caption || "a link's request";
  if (caption.length > 60 || HARMLESS_WORDS.test(caption) || control.matches("label,select,textarea,summary,[role=tab],[role=option],input:not([type=button])")) return null;
  const leadsOn = control.matches("a[href]:not([href='#'],[href^='javascript:'],[role=button])");
  return (leadsOn ? DESTRUCTIVE_WORDS : FINAL_WORDS).test(caption) ? caption : null;
}

/** What to call Enter in `field`, if it is final. @param {Element} field */
function finalEnter(field) {
  if (field.getAttribute("aria-expanded") === "true" || field.matches("[type=search],[role=searchbox]")) return null;
  if (field instanceof HTMLInputElement && field.form) return finalSubmit(field.form, controlsOf(field.form).find(submittedBy));
  // A composer sends on Enter, and has a button beside it that says so.
  for (let outer = parentOf(field), level = 0; outer && outer !== document.body && level < 4; outer = parentOf(outer), level += 1) {
    const captions = [...outer.querySelectorAll(BUTTONS)].map(captionOf);
    if (captions.length > 0) return captions.find((caption) => FINAL_WORDS.test(caption) && !HARMLESS_WORDS.test(caption) && !DESTRUCTIVE_WORDS.test(caption)) ?? null;
  }
  return field.matches("[enterkeyhint=send]") ? "Enter" : null;
}

/**
 * What to call a click on an element or a point, or a key in the focused element, if it is final.
 * @param {{ id?: number, x?: number, y?: number, key?: string, modifiers?: string[] }} input
 */
export function finalInput({ id, x, y, key, modifiers }) {
  forgetLabels();
  if (!key) return finalPress(id ? elementOf(id) : elementAt(x ?? 0, y ?? 0));
  const focused = focusedElement();
  if (!focused || focused === document.body) return null;
  if (focused.matches(`${BUTTONS},a,[role=menuitem]`)) return finalPress(focused);
  const breaksLine = modifiers?.includes("Shift") && !(focused instanceof HTMLInputElement);
  return key === "Enter" && !breaksLine ? finalEnter(focused) : null;
}

let guarding = false;
/** @type {string | null} */
let stoppedSubmit = null;

/** Sets or lifts the guard, and returns what it has stopped. @param {boolean} on */
export function guardSubmits(on) {
  const stopped = on ? null : stoppedSubmit;
  [guarding, stoppedSubmit] = [on, null];
  if (on) /** @type {any} */ (globalThis).navigation?.addEventListener("navigate", stopPost);
  return stopped;
}

/** @param {Event} event @param {string | null} what */
function stopIfFinal(event, what) {
  if (!what) return;
  stoppedSubmit ??= what;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** The last submit event was let through, so the navigation that follows it is known to be harmless. */
let submitPassed = false;

/** `form.submit()` fires no submit event. @param {Event & { formData?: FormData, sourceElement?: Element }} event */
function stopPost(event) {
  const form = event.sourceElement;
  if (guarding && event.formData && !submitPassed) stopIfFinal(event, form instanceof HTMLFormElement ? finalSubmit(form, null) : "a form's submit");
  submitPassed = false;
}

/** The latest try to submit a form, until it succeeds. @type {{ form: HTMLFormElement, invalid: Set<HTMLInputElement> } | null} */
let attempt = null;

/** @param {Event} event */
function noteSubmitEvent(event) {
  const target = event.composedPath()[0];
  if (!(target instanceof Element)) return;
  if (event instanceof SubmitEvent && target instanceof HTMLFormElement) {
    attempt = null;
    // The browser has accepted the form, so a field that it empties afterwards is not at fault again.
    for (const field of controlsOf(target)) rejectedFields.delete(field);
    const what = guarding ? finalSubmit(target, event.submitter) : null;
    submitPassed = guarding && !what;
    stopIfFinal(event, what);
  } else if (event.type === "invalid") {
    const field = /** @type {HTMLInputElement} */ (target);
    if (attempt && field.form === attempt.form) attempt.invalid.add(field);
  } else if (event.type === "click") {
    const form = submittedBy(closest(target, BUTTONS));
    if (form || event.isTrusted) attempt = form && { form, invalid: new Set() };
    if (guarding) stopIfFinal(event, finalPress(target));
  } else if (event instanceof KeyboardEvent && event.key === "Enter") {
    attempt = target instanceof HTMLInputElement && target.form ? { form: target.form, invalid: new Set() } : null;
  }
}

/** @param {EventTarget} root */
function listenForSubmits(root) {
  for (const type of ["submit", "invalid", "click", "keydown"]) root.addEventListener(type, noteSubmitEvent, true);
}

listenForSubmits(globalThis);
rootWatchers.push(listenForSubmits);

/** The fields that kept the latest submit from happening, each with the browser's message. */
export function blockedSubmit() {
  const invalid = [...(attempt?.invalid ?? [])];
  attempt = null;
  forgetLabels();
  return invalid.map((field) => ({ field: nameOf(field, roleOf(field)) || field.name || field.localName, message: field.validationMessage }));
}
