import pytest

from wattsieve.readings.columns.headers import parse_header
from wattsieve.readings.plans.plan import Role

ROLES = {
    "import": "Netzbezug|Energie vom Netz bezogen|Afname Dag|Prélèvement Nuit|PRELEVEMENT|Energia prelevata|1.8.0"
    "|1-0:1.8.1*255|Wirkenergie A+|Consumo de red|Consumption from grid|Received from grid|Énergie soutirée",
    "export": "Netzeinspeisung|Überschusseinspeisung|Teruggeleverd|energiaVertida|Energia immessa|Injeção na rede"
    "|2.8.0|1-1:2.29.0|A-|grid.returnEnergy|Surplus Generation|Rücklieferung",
    "use": "Gesamtverbrauch|Hausverbrauch|Stroomverbruik|Consommation totale|Consumo registado|Consumo casa",
    "solar": "PV-Ertrag|Gesamt Erzeugung|Tagesertrag|Opwek|Producción|Produzione fotovoltaico|Production du jour",
    "grid": "Netz|Wirkleistung|Potenza rete|16.7.0|Courbe de charge",
    "battery": "Powerwall|Batterie|Speicherleistung|SolarEdge battery power|Battery charge/discharge",
    "charge": "Batterieladung|Stored in AC Batteries|To battery|Energie in Batterie gespeichert|Carga batería",
    "discharge": "Batterieentladung|From Powerwall|Energie aus Batterie bezogen|Décharge batterie|Battery out",
    "flow": "PV to battery|Grid to consumers|Consumption from solar|Battery charge from grid",
    "ignored": "Eigenverbrauch|Self-consumption|Autoconsumo|PV Prognose|Stromkosten|Gasverbrauch|Consommation gaz"
    "|Waterverbruik|Battery SoC|Ladezustand|Battery capacity|5.8.0|Direkt verbraucht",
    "submeter": "Wasserkocher|Wärmepumpe Verbrauch|Battery charger|EV charge|E-bike battery|Nachtspeicher"
    "|Warmwasser Speicher|Discharge pump|Netzteil|Solar to car|Pod Point",
}


@pytest.mark.parametrize(("words", "role"), [(each, role) for role, all_ in ROLES.items() for each in all_.split("|")])
def test_a_header_gives_its_role(words, role):
    assert parse_header("", f"{words} (kWh)", False).role == role


@pytest.mark.parametrize(
    "header", ["Zählernummer", "Accesspoint EAN", "Numéro de compteur", "CUPS", "sensor.phone_battery", "32.7.0"]
)
def test_identifiers_and_other_quantities_are_set_aside_with_a_reason(header):
    column = parse_header(header, header, False)
    assert column.role == Role.IGNORED
    assert column.reason


def test_an_appliance_keeps_its_own_language():
    assert parse_header("", "Wärmepumpe Keller Gesamtverbrauch (kWh)", False).name == "wärmepumpe_keller"


def test_a_flow_knows_its_ends():
    stated = parse_header("", "Consumption from battery (kWh)", False).stated
    assert (stated.source, stated.target) == (Role.BATTERY, Role.USE)
