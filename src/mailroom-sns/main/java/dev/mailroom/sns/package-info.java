/** Amazon SNS as a destination. Its messages come back in through SQS. */
@NullMarked
package dev.mailroom.sns;

import org.jspecify.annotations.NullMarked;
