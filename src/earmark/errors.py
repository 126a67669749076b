"""Every error that earmark raises on purpose. A message is one line: the cause, then the remedy."""


class EarmarkError(Exception):
    """The root of them all."""


class AudioError(EarmarkError, ValueError):
    """A recording, packet or array cannot be used."""


class ModelError(EarmarkError, RuntimeError):
    """A model failed while it ran. This is never reported as silence."""


class ModelUnavailableError(ModelError):
    """A model cannot be fetched, read or loaded, so no other input would fare better."""


class OptionError(EarmarkError, ValueError):
    """The call itself is wrong, whatever the input."""


class ResultError(EarmarkError, ValueError):
    """A result cannot be read or written."""


class VoicesError(EarmarkError, ValueError):
    """The known voices cannot be used."""


class EnrolmentError(VoicesError):
    """A sample is doubtful, and is enrolled only by force."""


FATAL = (ModelUnavailableError, OptionError, VoicesError)  # in a run over many files, the next would fare no better
