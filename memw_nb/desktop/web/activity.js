// What each input sets off in a frame: timers, requests and changes. traffic.py hears of the requests.
// A cause is { at: its input's time, fresh: when it last did something new, trail: its timers and requests so far }.
// Code that runs without one, as a poll does, is the page's own business.
(() => {
  const SHORT = 1000, LATE = 15_500, ECHO = 3000, QUIET = 25, LONGEST_BUSY = 10_000; // milliseconds
  const MOST_ALIKE = 5; // requests to one path, each after the last, before they count as a poll
  const BUSY = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:indeterminate";
  const { now } = Date, later = setTimeout.bind(window), nextFrame = requestAnimationFrame.bind(window);
  const timers = new Map(), indicators = new WeakMap(), shadows = new Set(), added = new WeakSet(), skipped = [];
  const page = { added, input };
  let latest = { at: performance.timeOrigin, fresh: now(), trail: [], isLoad: true };
  let running, inputAt = 0, enteredAt = now(), busyUntil = 0;
  Object.defineProperty(window, Symbol.for("memw"), { value: page });

  // `await` cannot be hooked, so a cause holds until its task has ended. Any other task is an echo of the latest.
  const { port1: taskEnd, port2: taskStart } = new MessageChannel();
  let unended = 0;
  taskEnd.onmessage = () => { if (!--unended) running = undefined; };
  const echoes = () => document.readyState !== "complete" || (now() - enteredAt < ECHO && now() - latest.at < LATE);
  const cause = () => running !== undefined ? running : echoes() ? latest : null;
  function enter(own) {
    running = own;
    if (own && !own.repeats) [latest, enteredAt, own.fresh] = [own, now(), now()];
    unended++;
    taskStart.postMessage(0);
  }
  function input() {
    enter({ at: inputAt = now(), trail: [] });
    hold(0);
  }
  const hold = (time) => { busyUntil = Math.max(busyUntil, now() + time); };
  const wrap = (owner, name, apply) => { if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply }); };
  // The cause of a step that follows. It repeats if it has been taken before, or thrice with other delays, as by a clock.
  function next(own, step, delay) {
    const earlier = own?.trail.filter((each) => each.step === step);
    const repeats = own && Boolean(own.interval || earlier.length > 2 || earlier.some((each) => each.delay === delay));
    return own && { ...own, repeats, trail: repeats ? own.trail : [...own.trail, { step, delay }] };
  }

  for (const kind of ["pointermove", "pointerdown", "pointerup", "keydown", "keyup", "input", "wheel"]) {
    addEventListener(kind, (event) => {
      if (event.isTrusted) input();
      if (kind === "pointerdown") page.pressed = event.composedPath()[0];
    }, { capture: true, passive: true });
  }
  for (const name of ["alert", "confirm", "prompt"]) {
    wrap(window, name, (...call) => [Reflect.apply(...call), input()][0]); // the answer is an input of its own
  }

  for (const [set, clear] of [["setTimeout", "clearTimeout"], ["setInterval", "clearInterval"], ["requestAnimationFrame", "cancelAnimationFrame"]]) {
    const isInterval = set === "setInterval", keyOf = (id) => set === "requestAnimationFrame" ? -id : id;
    wrap(window, set, (original, self, [callback, ...rest]) => {
      if (typeof callback !== "function") return original.call(self, callback, ...rest);
      const delay = Number(rest[0]) || 0, own = next(cause(), Function.prototype.toString.call(callback), delay);
      if (own && isInterval) own.repeats = true;
      const isKept = own && !(own.isLoad && (isInterval || delay > SHORT)) && !(own.repeats && now() - own.at > LATE);
      const run = (...given) => {
        if (!isInterval) timers.delete(keyOf(id));
        enter(isKept ? own : null);
        return callback.apply(window, given);
      };
      const id = original.call(self, run, ...rest);
      const hasten = () => later(() => timers.has(id) && [clearTimeout(id), run(...rest.slice(1))]);
      if (own) timers.set(keyOf(id), Object.assign(own, { delay, due: now() + delay, hasten, interval: isInterval ? id : own.interval }));
      return id;
    });
    wrap(window, clear, (original, self, [id]) => [timers.delete(keyOf(id)), original.call(self, id)][1]);
  }
  window.MessageChannel = new Proxy(MessageChannel, { // React renders in such messages
    construct(...call) {
      const channel = Reflect.construct(...call), causes = [];
      wrap(channel.port2, "postMessage", (...post) => [causes.push(cause()), causes.splice(0, causes.length - 99), Reflect.apply(...post)][2]);
      channel.port1.addEventListener("message", () => causes.length && enter(causes.shift()));
      return channel;
    },
  });

  // Tells whose request is about to go, and gives the cause of its answer. A countdown's request is its input's;
  // that of an interval which goes on, or one that a loop has sent before, is a poll.
  function announce(address, method = "GET") {
    const url = URL.canParse(address, document.baseURI) && new URL(address, document.baseURI), own = cause();
    const step = `${method} ${url.pathname}`, times = own?.trail.filter((each) => each.step === step).length;
    const isPoll = !own || times >= (own.repeats || now() - own.at > LATE ? 1 : MOST_ALIKE);
    const answer = isPoll ? null : { ...own, repeats: Boolean(own.interval) && timers.has(own.interval), trail: [...own.trail, { step }] };
    const tell = () => url && window.memwRequest?.(url.href.split("#")[0], isPoll || timers.has(own.interval) ? null : own.at / 1000);
    if (own?.interval) queueMicrotask(tell);
    else tell();
    return answer;
  }
  const resumed = (promise, own) => promise.finally(() => enter(own));
  const answers = new WeakMap(), addresses = new WeakMap();
  wrap(window, "fetch", (original, self, given) => {
    const own = announce(given[0]?.url ?? given[0], given[1]?.method ?? given[0]?.method);
    return resumed(original.apply(self, given).then((response) => [answers.set(response, own), response][1]), own);
  });
  for (const name of ["json", "text", "blob", "arrayBuffer"]) {
    wrap(Response.prototype, name, (original, self) => resumed(original.call(self), answers.has(self) ? answers.get(self) : cause()));
  }
  wrap(XMLHttpRequest.prototype, "open", (original, self, given) => [addresses.set(self, [given[1], given[0]]), original.apply(self, given)][1]);
  wrap(XMLHttpRequest.prototype, "send", (original, self, given) => {
    if (!answers.has(self)) self.addEventListener("readystatechange", () => enter(answers.get(self)), true);
    answers.set(self, announce(...addresses.get(self) ?? []));
    return original.apply(self, given);
  });
  wrap(Navigator.prototype, "sendBeacon", (original, self, given) => [announce(given[0], "POST"), original.apply(self, given)][1]);
  wrap(WebSocket.prototype, "send", (original, self, given) => { // its answer is waited for as a timer is
    const own = next(cause(), "socket");
    if (own) timers.set(self, { ...own, delay: SHORT, due: now() + SHORT });
    return original.apply(self, given);
  });
  for (const name of ["WebSocket", "EventSource"]) {
    window[name] = new Proxy(window[name], {
      construct(...call) {
        const stream = Reflect.construct(...call);
        stream.addEventListener("message", () => [enter(timers.get(stream) ?? null), timers.delete(stream)]);
        return stream;
      },
    });
  }
  window.navigation?.addEventListener("navigate", ({ destination }) => {
    if (!destination.sameDocument) announce(destination.url);
    hold(destination.sameDocument ? 0 : 4 * QUIET); // until the browser reports it
  });

  const observer = new MutationObserver((changes) => {
    if (now() - cause()?.fresh < SHORT) hold(QUIET);
    if (inputAt) for (const change of changes) change.addedNodes.forEach((node) => added.add(node));
  });
  const observe = (root) => observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  observe(document);
  wrap(Element.prototype, "attachShadow", (...call) => {
    const root = Reflect.apply(...call);
    shadows.add(new WeakRef(root));
    observe(root);
    return root;
  });

  const pending = () => [...timers.values()].filter((own) => own.repeats ? now() - own.at < LATE : own.delay < LATE && now() < own.due + SHORT);
  // A message on a socket may be a save, which the page calls done before the server refuses it.
  const awaitsAnswer = ([key, own]) => key instanceof WebSocket && !own.isLoad && now() < own.due + LONGEST_BUSY;
  page.expectsRequest = () => pending().some((own) => !own.isLoad) || [...timers].some(awaitsAnswer);

  function isBusy() {
    const roots = [document, ...[...shadows].flatMap((root) => root.deref() ?? (shadows.delete(root), []))];
    const signs = roots.flatMap((root) => [...root.querySelectorAll(BUSY)]), waits = pending().filter((own) => !own.repeats);
    // A timer that is set to just after the end of an animation stands in for that end, and is skipped with it.
    for (const own of waits) if (own.delay % 10 && skipped.some((end) => own.delay > end && own.delay < end + 10)) own.hasten();
    skipped.length = 0;
    for (const animation of roots.flatMap((root) => root.getAnimations()).filter((each) => each.playState === "running")) {
      const { endTime } = animation.effect.getComputedTiming();
      if (endTime === Infinity) signs.push(animation.effect.target);
      if (!(endTime <= SHORT && animation.playbackRate && now() - latest.fresh < SHORT)) continue; // a longer one is a toast's clock
      animation.finish();
      skipped.push(endTime);
      hold(0);
    }
    // A spinner that has outlasted all that the input set off is an ornament.
    const isAtWork = (sign) => {
      if (!sign?.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return void indicators.delete(sign);
      if (!indicators.has(sign)) indicators.set(sign, now());
      const since = indicators.get(sign), isSure = sign.matches("[aria-busy=true]") || waits.length;
      return since >= inputAt && now() - since < (isSure ? LONGEST_BUSY : inputAt ? ECHO : SHORT);
    };
    return signs.filter(isAtWork).length > 0 || waits.some((own) => own.delay <= SHORT) || now() <= busyUntil;
  }

  // Whether the frame comes to rest within this time. Effects run after a frame is drawn, so it must rest over one.
  page.rests = async (time) => {
    for (const end = now() + time; now() < end;) {
      const wasBusy = isBusy();
      await new Promise((go) => [nextFrame(() => later(go)), later(go, 2 * QUIET)]);
      if (!wasBusy && !isBusy()) return true;
    }
    return false;
  };
})();
