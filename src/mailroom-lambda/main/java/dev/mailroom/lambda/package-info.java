/** The handlers for AWS Lambda, which run the same iterators by the same rules as the poller. */
@NullMarked
package dev.mailroom.lambda;

import org.jspecify.annotations.NullMarked;
