"""Tell a certificate that is not trusted from a server that is down. Their remedies differ."""

import ssl

CERTIFICATE_REMEDY = (
    "If a proxy or the server has a certificate of its own, name its authority in SSL_CERT_FILE."
)


def is_untrusted(error: BaseException | None) -> bool:
    """Every HTTP client wraps the `ssl` module's error in its own."""
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
