// What a person does on a page: finds things by role, name and text, and uses the mouse and the keyboard.

import { error } from "selenium-webdriver";
import { eventually } from "../desk.js";

const ROLES = {
  button: "button",
  checkbox: "input[type=checkbox]",
  dialog: "dialog",
  group: "fieldset",
  heading: "h1, h2, h3, h4, h5, h6",
  link: "a[href]",
  radio: "input[type=radio]",
  searchbox: "input[type=search]",
  textbox: "textarea, input[type=text], input:not([type])",
};

const matches = (text, wanted) => (wanted instanceof RegExp ? wanted.test(text) : text === wanted);

export class Person {
  constructor(driver) {
    this.driver = driver;
  }

  /** Waits for a visible element of this role, whose name the browser's own accessibility tree gives. */
  find(role, name) {
    return this.#retry(`the page has a ${role} named ${name}`, () => this.#lookUp(role, name));
  }

  click(role, name) {
    return this.#retry(`the ${role} named ${name} takes a click`, async () => {
      const element = await this.#lookUp(role, name);
      if (!(await element?.isEnabled())) return false;
      // The browser would scroll only to the window's edge, where a bar may cover the element.
      await this.driver.executeScript((target) => target.scrollIntoView({ block: "center" }), element);
      await element.click();
      return true;
    });
  }

  /** Types wherever the focus is. */
  type(...keys) {
    return this.driver
      .actions()
      .sendKeys(...keys)
      .perform();
  }

  async write(label, text) {
    await this.click("textbox", label);
    await this.type(text);
  }

  chord(modifier, key) {
    return this.driver.actions().keyDown(modifier).sendKeys(key).keyUp(modifier).perform();
  }

  /** Gives the text that the page shows, without what is hidden. */
  text() {
    return this.driver.executeScript("return document.body.innerText");
  }

  sees(text) {
    return eventually(`the page shows "${text}"`, async () => (await this.text()).includes(text));
  }

  seesNo(text) {
    return eventually(`the page no longer shows "${text}"`, async () => !(await this.text()).includes(text));
  }

  /** Gives the colour in which this text is written. */
  colourOf(text) {
    return this.driver.executeScript((text) => {
      const holders = [...document.querySelectorAll("main *")].filter((any) =>
        any.textContent.includes(text),
      );
      return getComputedStyle(holders.at(-1)).color;
    }, text);
  }

  /** Lists what scrolls sideways, apart from code, tables and the tabs, which are made to. */
  overflowing() {
    return this.driver.executeScript(() => {
      const scrolls = (element) => /auto|scroll/.test(getComputedStyle(element).overflowX);
      const panes = [...document.querySelectorAll("body :not(nav, pre, pre *, table, :has(> table))")].filter(
        scrolls,
      );
      return [document.documentElement, ...panes]
        .filter((pane) => pane.scrollWidth > pane.clientWidth)
        .map((pane) => pane.cloneNode().outerHTML);
    });
  }

  async #lookUp(role, name) {
    const visible = (selector) =>
      [...document.querySelectorAll(selector)].filter((any) => any.checkVisibility());
    for (const element of await this.driver.executeScript(visible, ROLES[role])) {
      if (matches((await element.getAccessibleName()).trim(), name)) return element;
    }
    return null;
  }

  /** The page may redraw between two commands, and then the step starts over. */
  #retry(what, step) {
    const passing = [
      error.StaleElementReferenceError,
      error.ElementClickInterceptedError,
      error.ElementNotInteractableError,
    ];
    return eventually(what, () =>
      step().catch((thrown) => {
        if (!passing.some((kind) => thrown instanceof kind)) throw thrown;
      }),
    );
  }
}
