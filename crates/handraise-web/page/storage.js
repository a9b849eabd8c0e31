// The browser's own small stores, which may be turned off or full.

/** It lasts, and all tabs share it. */
export const device = store(() => localStorage);
/** It outlives a reload, and no more. */
export const thisTab = store(() => sessionStorage);

/** @param {() => Storage} open Even naming a store throws where it is turned off. */
function store(open) {
  return {
    /** @param {string} key */
    get(key) {
      try {
        return JSON.parse(open().getItem(`handraise:${key}`) ?? "null");
      } catch {
        return null;
      }
    },

    /**
     * @param {string} key
     * @param {unknown} value Null removes it.
     * @returns {boolean} Whether it was stored.
     */
    set(key, value) {
      try {
        if (value === null) open().removeItem(`handraise:${key}`);
        else open().setItem(`handraise:${key}`, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}
