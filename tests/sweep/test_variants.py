"""Files of variants, as people save them."""

from pathlib import Path

import pytest

from scrim.errors import UserError
from scrim.sweep.variants import read_variants


@pytest.mark.parametrize(
    ("text", "message"),
    [("# none yet\n", r"v\.toml has no variants"), ("```toml\n[a]\nseed = 1\n```", "Leave out")],
)
def test_a_file_that_would_add_nothing_is_refused_with_its_cause(text, message):
    Path("v.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_variants(Path("v.toml"), ["ppo.epochs=2"])
