/**
 * The conformance suites for the author of a source or a store. Each suite is a JUnit test
 * interface, so a test class implements all the suites that apply, and can add tests of its own.
 *
 * <ul>
 *   <li>A source passes {@link dev.mailroom.test.SourceConformance}.
 *   <li>Every store passes {@link dev.mailroom.test.InboxConformance}, {@link
 *       dev.mailroom.test.FailedConformance}, {@link dev.mailroom.test.OutboxConformance} and
 *       {@link dev.mailroom.test.TimerConformance}.
 *   <li>A store that runs the user's own code also passes {@link
 *       dev.mailroom.test.TransactionConformance}.
 *   <li>A store with documents also passes {@link dev.mailroom.test.DocumentWriteConformance} and
 *       {@link dev.mailroom.test.DocumentReadConformance}.
 *   <li>A store that can find one document by several fields also passes {@link
 *       dev.mailroom.test.DocumentIndexConformance}.
 * </ul>
 */
@NullMarked
package dev.mailroom.test;

import org.jspecify.annotations.NullMarked;
