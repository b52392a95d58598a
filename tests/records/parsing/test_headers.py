import tomllib
from pathlib import Path

import pytest

from cemcast.records.parsing.headers import recognise, unit_in
from cemcast.records.parsing.vocabulary import _synonyms, entries, fold

HEADERS = {
    "sampled_at": "Date|Sampling Date|SampleDate|Date (dd/mm/yyyy)|Date/Time|Fecha de muestreo|"
    "Data da coleta|Date de prélèvement|Probenahmedatum|NUMUNE TARİHİ|Дата отбора пробы|取样日期",
    "sample_id": "Sample No.|Sample #|Sample_ID|Nº de muestra|N.º de muestra|Nº da amostra|"
    "N° d'échantillon|Proben-Nr.|Numune No|№ пробы|Номер пробы|样品编号|Número de muestra",
    "product": "Cement type|Producto|Tipo de cimento|Type de ciment|Zementsorte|Ürün|"
    "Марка цемента|水泥品种",
    "mill": "Mill No|Molino|Moinho|Broyeur|Mühle|Değirmen No|№ мельницы|磨号",
    "cao": "CaO (%)|% CaO|CaO total|СаО, %|CaO（%）|CaO [M.-%]|CaO wt%|氧化钙 CaO",
    "sio2": "SiO₂|SiO2_pct|SIO2 %|Si02|二氧化硅(%)",
    "al2o3": "Al₂O₃ (%)|AL2O3|al2o3_xrf",
    "so3": "SO₃ %|SO3 content|Teneur en SO3|SO3-Gehalt|Содержание SO3, %",
    "loi": "L.O.I.|Loss on ignition (LOI)|LOI 950°C|Pérdida al fuego|Perda ao fogo (%)|"
    "Perte au feu|Glühverlust|Kızdırma Kaybı|П.П.П., %|烧失量",
    "free_lime": "Free CaO|f-CaO|Cal libre|CaO livre|Chaux libre|Freikalk|Serbest CaO|CaOсв|游离钙",
    "blaine": "Blaine (cm²/g)|Blaine fineness|Fineness (m2/kg)|Finura Blaine|Finesse Blaine|"
    "Superficie específica Blaine|Spez. Oberfläche|Özgül Yüzey|"
    "Удельная поверхность, м²/кг|比表面积",
    "residue_45": "R45|Residue 45 µm (%)|45µm|+45 um|Retained on No. 325|#325|Retenido 45 µm|"
    "Resíduo #325 (%)|Refus à 45 µm|Rückstand 45 µm|45 µm Elek Bakiyesi|Остаток на сите 45 мкм|"
    "45μm筛余(%)|0.045mm筛余",
    "residue_80": "помол. 80 мкм|Остаток на сите 008, %|Остаток на сите № 008|80μm方孔筛筛余",
    "residue_90": "R90 (%)|R 90 µm|Residue 90",
    "initial_set": "Initial setting time (min)|IST|Setting time initial|Fraguado inicial|"
    "Início de pega (h:min)|Début de prise|Erstarrungsbeginn|Priz Başlangıcı (dk)|"
    "Начало схватывания, мин|初凝时间",
    "final_set": "Final set (h:mm)|Fraguado final|Fim de pega|Erstarrungsende|Priz Sonu|终凝",
    "na2o_eq": "Eq.Na2O,%|Na2O eq|Na₂O-Äquivalent|Total alkalis|碱含量",
    "moisture": "moisture,%|Humedad (%)|Влажность, %",
    "alite": "Alite XRD|C3S (Rietveld)|Alita DRX, %",
    "aluminate_cubic": "C3A cubic|Alum_cub|C3A kubisch",
    "bassanite": "Hemihydrate (%)|Bassanite XRD|Halbhydrat|半水石膏",
    "d10": "D10|d10 (µm)|Dv(10)|x10|D(v,0.1)",
    "d50": "D50 µm|PSD d50|d50_um|Median size (µm)|中位径",
    "d90": "d90|Dx (90)|Размер частиц D90, мкм",
    "rr_position": "RRSB x' (µm)|Rosin-Rammler position|Lageparameter x'|特征粒径",
    "rr_slope": "RRSB n|Rosin–Rammler slope|Steigungsmaß n|均匀性系数",
    "grinding_aid": "Grinding aid (g/t)|Grinding aid dosage, ppm|Mahlhilfe %|助磨剂掺量 kg/t",
    "mill_temperature": "Mill outlet temp. (°C)|mill_temp_c|Температура мельницы, °С|出磨温度℃",
    "tonnes": "Tonnes|Production (t)|Toneladas|Tonnage [t]",
    "sampled_time": "время отбора|Hora|Uhrzeit|Sample time (hh:mm)",
    "strength_90d": "Strength D90|D90 (MPa)|90 d",
    "strength_1d": "24 h|R1|Strength 24h (MPa)|1 day",
    "strength_2d": "2 d|48 hr strength|Rc 2j|DF2|2 Gün|Résistance 2 jours",
    "strength_28d": "R28|R28d|28d|28D|D28|Day 28|CS28|fc28|28-day strength (MPa)|Strength28d|"
    "Compressive strength 28 days, psi|28 Day Comp. Str.|Strength EN 196-1 28 d|"
    "Resistencia a la compresión a 28 días (kgf/cm²)|Resistência à compressão aos 28 dias|"
    "Résistance à la compression à 28 jours|Druckfestigkeit nach 28 Tagen [N/mm²]|"
    "28-Tage-Festigkeit|28 Günlük Basınç Dayanımı|Предел прочности при сжатии в возрасте 28 суток|"
    "Прочность на сжатие 28 сут., МПа|Rсж 28|28天抗压强度(MPa)|抗压强度28d|r28_iram1622|"
    "Cement strength 28th day|Mechanical tests 28 d|水泥28d抗压强度|N28",
    "flexural_28d": "Flexural strength 28 d|Rf28|Flexión 28 días|Resistência à flexão 28 dias|"
    "Résistance à la flexion 28 j|Biegezugfestigkeit 28 d|28 Gün Eğilme Dayanımı|"
    "Прочность при изгибе 28 сут|28天抗折强度",
}


@pytest.mark.parametrize("column", HEADERS)
def test_headers_are_recognised_in_eight_languages(column):
    found = {header: recognise(header) for header in HEADERS[column].split("|")}
    assert [h for h, meaning in found.items() if not meaning or meaning.column != column] == []


def test_headers_in_the_styles_of_labs_and_databases_mean_what_they_say():
    text = Path(__file__).with_name("lab_headers.toml").read_text(encoding="utf-8")
    meant = {h.strip(): c for c, listed in tomllib.loads(text).items() for h in listed.split("|")}
    assert {h: getattr(recognise(h), "column", "unknown") for h in meant} == meant


def test_a_header_that_may_be_something_else_stays_out():
    headers = (
        "R28/R7|R28 predicted|Target 28 d|28 d ratio|R28 %|CaO/SiO2|Heat 7 d|R90|No.|"
        "Test date 28 d|Date 28 d|Passing 45 µm|<45 µm|"
        "SO3 max|SO3 min|Clinker C3S|Strength|Time|28|"
        "Autoclave expansion (%)|Limestone t/h|Remarks|Temperature|Clinker (kg/m3)"
    )
    assert [header for header in headers.split("|") if recognise(header)] == []


def test_hours_in_a_strength_header_are_its_age_and_not_its_unit():
    assert unit_in("24 h strength (psi)") == "psi"


def test_no_word_has_two_meanings_in_a_header():
    tables = ("columns", "units", "words")
    clashes = [
        entry.strip()
        for table in tables
        for meaning, listed in _synonyms()[table].items()
        for entry in listed.split(",")
        if entries(*tables)[fold(entry)].meaning != meaning
    ]
    assert clashes == []
