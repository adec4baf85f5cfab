/**
 * What Mailroom's AWS clients have in common. That is their defaults, their errors, and the
 * batching rules that SQS and SNS share.
 */
@NullMarked
package dev.mailroom.aws;

import org.jspecify.annotations.NullMarked;
