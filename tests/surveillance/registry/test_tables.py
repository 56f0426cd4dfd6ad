from datetime import UTC, datetime
from io import BytesIO

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from surveillance.registry.deployments import record_upgrade
from surveillance.registry.models import Contact, Deployment, Site, SoftwareVersion, Vendor
from surveillance.registry.records import register
from surveillance.registry.tables import TABLES, export_records, import_records
from surveillance.tables.errors import TableError

HOSPITAL = """site,time_zone,room,vendor,product,serial_number,version,started_at,ended_at
Süd,Europe/Berlin,Room 1,Acme,PolypEye,007,2.0,2026-03-25 08:00,
Süd,Europe/Berlin,Room 1,Acme,PolypEye,007,1.0,2026-01-13 08:00,2026-03-25 08:00
"""


def load(name, text, **options):
    return import_records(TABLES[name], BytesIO(text.encode()), **options)


def upload(text=HOSPITAL):
    return SimpleUploadedFile("table.csv", text.encode())


def test_an_import_previews_and_then_saves_that_same_file(client_as, audit_problems):
    client, url = client_as(), "/registry/tables/deployments/import/"
    preview = client.post(url, {"file": upload()})
    assert "9 new, 0 changed" in preview.text
    confirm = {"confirm": preview.context["fingerprint"]}
    client.post(url, {"file": upload(HOSPITAL.replace("007", "008")), **confirm})
    assert not Site.objects.exists()
    client.post(url, {"file": upload(), **confirm})
    assert str(Deployment.objects.first()) == "PolypEye 007 on 2.0 in Room 1, Süd"
    assert Deployment.objects.first().started_at == datetime(2026, 3, 25, 7, tzinfo=UTC)
    assert audit_problems() == []


def test_the_api_previews_until_it_is_confirmed(api_as):
    api, url = api_as(), "/api/v1/deployments/import/"
    assert api.post(url, {"file": upload()}, format="multipart").data["summary"].startswith("9 new")
    assert not Deployment.objects.exists()
    assert api.post(url, {"file": upload(), "confirm": True}, format="multipart").data["saved"]
    assert Deployment.objects.count() == 2
    assert "row 2" in api.post(url, {"file": upload(HOSPITAL.replace("03-25", "13-45"))}, format="multipart").text


def test_a_table_as_people_save_it_is_the_same_table(db):
    load("deployments", HOSPITAL)
    untidy = """﻿Our detectors;;

Hospital;ROOM;Manufacturer;Product;Serial;Software version;From;Until
SÜD;room 1;ACME;polypeye;007;1.0;13.01.2026 08:00;25.03.2026 08:00
;;;;;;;
Süd; Room\u00a01 ;Ａｃｍｅ.;PolypEye;007;2.0;25.03.2026 08:00;
"""
    assert load("deployments", untidy).summary == "0 new, 0 changed, 2 unchanged"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Nord,,Room 2,Acme,PolypEye,008,1.0,2026-01-13 08:00,", "row 4, column site: There is no site"),
        ("Süd,UTC,Room 2,Acme,PolypEye,008,1.0,2026-01-13 08:00,", "row 4, column time_zone"),
        ("Süd,,Room 1,Acme,PolypEye,008,1.0,2026-06-13 08:00,", "row 4: That overlaps"),
        ("Süd,,\x1b[1mRoom 2,Acme,PolypEye,008,1.0,2026-06-13 08:00,", "row 4: It holds a control character"),
        ("Süd,,Room 2,Acme,PolypEye,008,1.0,03/04/2026 08:00,", "row 4, column started_at"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(db, row, cause):
    with pytest.raises(TableError, match=cause):
        load("deployments", HOSPITAL + row)
    assert not Vendor.objects.exists()


def test_correcting_by_table_needs_a_reason(db):
    load("deployments", HOSPITAL)
    corrected = HOSPITAL.replace("03-25", "03-20")
    with pytest.raises(TableError, match="needs a reason"):
        load("deployments", corrected)
    load("deployments", corrected, reason="Wrong day")
    assert [deployment.started_at.day for deployment in Deployment.objects.all()] == [20, 13]


def test_only_the_columns_given_change(registry):
    load("versions", "vendor;product;version;UDI-DI;declared rate\nAcme;PolypEye;1.0;9506000134352;2,5")
    outcome = load("versions", "vendor,product,version,declared span\nAcme,PolypEye,1.0,Withdrawal")
    version = SoftwareVersion.objects.get(name="1.0")
    assert (version.udi_di, version.declared_rate, version.declared_span) == ("09506000134352", 2.5, "withdrawal")
    assert outcome.rows == [(2, "Changed", "Software version", "PolypEye 1.0", "declared_span")]


def test_two_rows_that_disagree_are_refused(db):
    with pytest.raises(TableError, match="same record as row 2"):
        load("vendors", "name,address\nAcme,Here\nACME,There")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_every_export_imports_unchanged(registry, make_user, suffix):
    register(
        Contact, vendor=register(Vendor, name="=1+1", address="A\nB"), name="吉田", email="y@example.org", phone="+81 3"
    )
    version = register(SoftwareVersion, product=registry.product, name="2.10", udi_di="+A123N1 ", declared_rate=1.125)
    record_upgrade([registry.unit], version, datetime(2026, 10, 25, 1, 30, 15, 250_000, tzinfo=UTC))
    for table in TABLES.values():
        outcome = import_records(table, BytesIO(export_records(table, suffix, make_user()).getvalue()))
        assert {result for _, result, *_ in outcome.rows} == {"Unchanged"}, table.name


def test_an_export_holds_no_formula(client_as):
    register(Vendor, name="=1+1")
    sheet = openpyxl.load_workbook(BytesIO(client_as("auditor").get("/registry/tables/vendors.xlsx").getvalue())).active
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=1+1", "s")
