/**
 * Listeners and a publisher for Spring Boot applications, which use the application's transactions.
 */
@NullMarked
package dev.mailroom.spring;

import org.jspecify.annotations.NullMarked;
