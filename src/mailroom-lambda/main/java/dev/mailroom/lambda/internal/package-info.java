/** Lambda's event JSON, environment variables and embedded metrics. */
@NullMarked
package dev.mailroom.lambda.internal;

import org.jspecify.annotations.NullMarked;
