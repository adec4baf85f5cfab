/** The defaults and errors of all AWS clients, and the batching rules of SQS and SNS. */
@NullMarked
package dev.mailroom.internal.aws;

import org.jspecify.annotations.NullMarked;
