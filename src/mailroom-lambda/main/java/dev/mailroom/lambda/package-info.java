/**
 * The handlers for AWS Lambda. They run the same iterators, under the same rules, as the poller.
 */
@NullMarked
package dev.mailroom.lambda;

import org.jspecify.annotations.NullMarked;
