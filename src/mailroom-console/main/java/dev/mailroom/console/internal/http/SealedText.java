package dev.mailroom.console.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.Optional;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Encrypts a text for an address, so that no access log and no browser's history holds it. The key
 * is the browser's {@link CsrfToken}, so any replica can read the text for that browser.
 */
public final class SealedText {
  private static final HexFormat HEX = HexFormat.of();
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BYTES = 16;

  private SealedText() {}

  public static String seal(Request request, String text) {
    String nonce = Secrets.random(NONCE_BYTES);
    try {
      Cipher cipher = cipher(Cipher.ENCRYPT_MODE, request, HEX.parseHex(nonce));
      return nonce + HEX.formatHex(cipher.doFinal(text.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JVM lacks AES-GCM", e);
    }
  }

  /** Returns the text, unless it was sealed for another browser or has been changed. */
  public static Optional<String> open(Request request, String sealed) {
    try {
      byte[] bytes = HEX.parseHex(sealed);
      if (bytes.length < NONCE_BYTES + TAG_BYTES) {
        return Optional.empty();
      }
      Cipher cipher = cipher(Cipher.DECRYPT_MODE, request, bytes);
      byte[] text = cipher.doFinal(bytes, NONCE_BYTES, bytes.length - NONCE_BYTES);
      return Optional.of(new String(text, UTF_8));
    } catch (GeneralSecurityException | IllegalArgumentException unreadable) {
      return Optional.empty();
    }
  }

  private static Cipher cipher(int mode, Request request, byte[] startingWithNonce)
      throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode,
        new SecretKeySpec(HEX.parseHex(new CsrfToken(request).value()), "AES"),
        new GCMParameterSpec(8 * TAG_BYTES, startingWithNonce, 0, NONCE_BYTES));
    return cipher;
  }
}
