/** The beans of the auto-configuration, for each store and for Actuator. */
@NullMarked
package dev.mailroom.spring.internal.config;

import org.jspecify.annotations.NullMarked;
