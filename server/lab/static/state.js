// All that the page knows. Views subscribe, and redraw what has changed.

export const state = {
  tasks: [],
  hasSecret: false,
  /**
   * The visitor's episode: `{id, session, options, steps, observation, journal, review, vocabulary, pending, sent, draft}`.
   * `steps` is its whole budget, `pending` the requests that have no answer yet, `sent` this page's actions by
   * their step, and `draft` all that is typed.
   */
  own: null,
  /** Unfinished ones that were left, to go back to. */
  earlier: [],
  /** The scientist's episode up to some step, in the same shape, while it is being watched. */
  watched: null,
  /** The controls' values, by input. */
  point: {},
  axes: { x: null, y: null, logX: false, logY: false },
  /** The visitor's choices of which runs to plot, by row of the log. */
  ticks: {},
  /** The server's reading of the equation that is drawn, with any panels of the world's own kind. */
  prediction: null,
};

export const shown = () => state.watched ?? state.own;

export const isPlayable = () => !state.watched && !state.own.observation.result;

const views = [];

/** Call `render(episode)` whenever a value in the list `depends(episode)` has changed. */
export function view(depends, render) {
  views.push({ depends, render, seen: null });
}

export function update(changes) {
  Object.assign(state, changes);
  if (!shown()) return;
  for (const each of views) {
    const values = each.depends(shown());
    if (each.seen?.every((value, index) => value === values[index])) continue;
    each.seen = values;
    each.render(shown());
  }
}

/** The task of an observation or a result, as the server lists it. */
export const taskOf = ({ task_id: id }) => state.tasks.find((task) => task.task_id === id);
