/**
 * What Mailroom's AWS clients have in common: their defaults, their errors, and the batching rules
 * of SQS and SNS.
 */
@NullMarked
package dev.mailroom.internal.aws;

import org.jspecify.annotations.NullMarked;
