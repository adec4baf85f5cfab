/** The kind of topic that SNS adds to the config file. */
@NullMarked
package dev.mailroom.sns.internal;

import org.jspecify.annotations.NullMarked;
