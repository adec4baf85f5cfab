/** The items and transactions of the DynamoDB store. */
@NullMarked
package dev.mailroom.dynamodb.internal;

import org.jspecify.annotations.NullMarked;
