package dev.mailroom.bench;

/** One run of a contender on a backlog. */
record Job(String queueUrl, int messages, int concurrency, Work work, String databaseUrl) {}
