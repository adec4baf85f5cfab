/**
 * DynamoDB as a store, with one transaction for each message. One table holds everything, except
 * targets that have a table of their own.
 */
@NullMarked
package dev.mailroom.dynamodb;

import org.jspecify.annotations.NullMarked;
