/** The requests that receive from, publish to and create SQS queues. */
@NullMarked
package dev.mailroom.sqs.internal;

import org.jspecify.annotations.NullMarked;
