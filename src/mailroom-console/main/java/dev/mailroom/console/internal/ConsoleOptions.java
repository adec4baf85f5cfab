package dev.mailroom.console.internal;

/**
 * What a console's users may do and see.
 *
 * @param readOnly whether it refuses every action
 * @param hideBodies whether it hides bodies, and whatever else can quote one
 */
public record ConsoleOptions(boolean readOnly, boolean hideBodies) {}
