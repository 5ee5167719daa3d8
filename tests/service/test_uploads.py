import tempfile

from mailing import mail, mbox

from lurelens.serve import uploads


def test_an_upload_never_has_a_name_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with tempfile.SpooledTemporaryFile(1000) as body:
        body.write(mbox([mail()] * 1000))
        body.seek(0)
        seen = [(item.source, list(tmp_path.iterdir())) for item in uploads.read_files([("box", body)])]
    assert seen == [(f"box#{number}", []) for number in range(1, 1001)]
