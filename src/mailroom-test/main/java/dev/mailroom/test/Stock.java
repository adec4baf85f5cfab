package dev.mailroom.test;

/** A value for the suites to store and publish. */
record Stock(String sku, int count) {}
