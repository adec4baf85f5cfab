/** What the listeners and the publisher share: the way to SQS, the topics and the JSON mapper. */
@NullMarked
package dev.mailroom.spring.internal;

import org.jspecify.annotations.NullMarked;
