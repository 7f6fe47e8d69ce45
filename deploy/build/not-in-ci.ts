/** Stands in for `is-in-ci`. With CI set, ink would draw nothing live, though Anima starts it only in a terminal. */
export default false;
