from harness.reports.spreadsheet import csv_text, metric_rows, report_csv
from tests.reports import runs


def test_a_row_for_each_metric_and_for_a_case_that_has_none():
    run = runs.run(runs.failed_case(), runs.case(status="error"))
    assert report_csv(run).splitlines() == [
        "suite,experiment,model,kind,status,complete,metric,value,low,high,baseline,change",
        "suites/shop.yaml,colours,siglip,zero_shot,failed,True,top1,0.871,0.83,0.9,0.921,-0.05",
        "suites/shop.yaml,categories,siglip,zero_shot,error,True,,,,,,",
    ]
    assert [row["value"] for row in metric_rows(run)] == [0.871, None]


def test_formulas_become_text_and_numbers_stay_numbers():
    rows = [{"a": "=1+1", "b": -0.5}, {"a": " @x", "b": "-5"}, {"a": "x;+y", "c": "a,b"}]
    assert csv_text(rows) == "a,b,c\n'=1+1,-0.5,\n' @x,-5,\nx;'+y,,\"a,b\"\n"
