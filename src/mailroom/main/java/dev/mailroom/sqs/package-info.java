/** Amazon SQS as a source and a destination. Start with {@link dev.mailroom.sqs.SqsProcessor}. */
@NullMarked
package dev.mailroom.sqs;

import org.jspecify.annotations.NullMarked;
