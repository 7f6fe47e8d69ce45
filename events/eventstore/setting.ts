/** The setting that says that a database's events are in EventStoreDB. Apart, so that reading it loads no client. */
export const IN_EVENTSTORE = "in_eventstore";
