/**
 * Amazon SQS as a source and as a destination. {@link dev.mailroom.sqs.SqsProcessor} is the
 * long-running poller.
 */
@NullMarked
package dev.mailroom.sqs;

import org.jspecify.annotations.NullMarked;
