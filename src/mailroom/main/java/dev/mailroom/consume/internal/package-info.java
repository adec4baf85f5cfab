/** The parts of the consumer loop: intake, dispatch, leases, time-outs and the circuit breaker. */
@NullMarked
package dev.mailroom.consume.internal;

import org.jspecify.annotations.NullMarked;
