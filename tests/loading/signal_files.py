"""Small invented files of cells, scans, logs and maps."""

OPENCELLID = """\
radio,mcc,net,area,cell,unit,lon,lat,range,samples,changeable,created,updated,averageSignal
GSM,204,4,220,43981,0,4.3571,52.0116,1200,7,1,1500000000,1600000000,-91
NR,204,4,70000,40000000001,500,4.36,52.02,0,1,0,1500000000,1600000000,
GSM,204,4,220,65535,,4.1,52.1,10,1,1,1500000000,1600000000,0
LTE,204,4,220,2147483647,,4.1,52.1,10,1,1,1500000000,1600000000,0
GSM,204,4,65535,17,,4.1,52.1,10,1,1,1500000000,1600000000,0
"""
OPERATOR_TOWERS = """\
date_start,date_end,radio,mcc,mnc,lac,ci,eci,lon,lat,azimuth
2023-01-01,2023-06-30,2G,204,04,220,43981,,4.3571,52.0116,0
2023-07-01,9999-12-31,2G,204,04,220,43981,,4.3671,52.0116,120.5
2023-01-01,,4G,204,04,,,19114957,4.3771,52.0116,360
"""
CALLS = """\
Verkeersgegevens

Nummer;Datum;Tijd;Duur;Soort;LAC;CI;LAC eind;CI eind
0612345678;03-04-2024;23:59:00;0:02:30;MOC;00DC;ABCD;00DD;1234
0612345678;04-04-2024;08:00:00;;SMS;0;0;;
0612345678;04-04-2024;09:00:00;0:00:10;FWD;00DC;0001;;
0612345678;04-04-2024;onbekend;0:00:10;MOC;00DC;0001;;
"""
CALLS_MAPPING = """\
timezone = "Europe/Amsterdam"
date_order = "dmy"
hexadecimal = ["area", "cell", "last_area", "last_cell"]

[columns]
device = "Nummer"
date = "Datum"
time = "Tijd"
duration = "Duur"
event = "Soort"
area = "LAC"
cell = "CI"
last_area = "LAC eind"
last_cell = "CI eind"

[constants]
mcc = 204
mnc = 4

[only]
Soort = ["MOC", "MTC", "SMS"]
"""
MEASUREMENTS = """\
time,radio,mcc,mnc,tac,eci,pci,rsrp,ta,eci_2,pci_2,rsrp_2,truth_lon,truth_lat
2024-01-01T10:00:00Z,LTE,204,4,220,19114957,301,-95,7,2147483647,77,-105.5,4.3571,52.0116
2024-01-01T10:00:01Z,LTE,204,4,220,19114958,302,-90,0,,,,,
"""
FINGERPRINTS = """\
AA-BB-CC-00-11-22,WAP002,WAP003,longitude,latitude,floor,building
-61,100,-80.5,4.3571,52.0116,0,Library
100,100,100,4.3572,52.0116,1,Library
,-70,0,4.3573,52.0116,-1,Hall
"""
SCANS = """\
device,time,bssid,rssi,channel
phone,2024-01-01T10:00:00Z,AABBCC001122,-61,6
phone,2024-01-01T10:00:05Z,aa:bb:cc:00:11:22,-63,6
phone,2024-01-01T10:00:00Z,aabb.cc00.1123,-75,36
phone,2024-01-01T10:00:00Z,aa:bb:cc:00:11:24,100,1
"""
WIGLE = """\
WigleWifi-1.4,appRelease=2.70,model=Pixel,release=13,device=panther,display=x,board=panther,brand=google
MAC,SSID,AuthMode,FirstSeen,Channel,RSSI,CurrentLatitude,CurrentLongitude,AltitudeMeters,AccuracyMeters,Type
AA:BB:CC:00:11:22,"Café, upstairs",[WPA2],2024-01-01 10:00:00,11,-61,52.0116,4.3571,3,4.5,WIFI
aa:bb:cc:00:11:23,,Misc [LE],2024-01-01 10:00:01,1,-80,52.0117,4.3571,3,4.5,BLE
20404_220_19114957,Carrier,LTE;nl,2024-01-01 10:00:02,1300,-95,52.0116,4.3571,3,4.5,LTE
aa:bb:cc:00:11:24,indoors,[WPA2],2024-01-01 10:00:03,1,-61,0,0,0,0,WIFI
"""
IP_RANGES = """\
network,geoname_id,latitude,longitude,accuracy_radius
192.0.2.0/24,1,52.0116,4.3571,20
2001:db8::/32,1,-33.87,151.21,100
198.51.100.0/24,1,,,
203.0.113.7/24,1,52,4,20
"""
GNSS_LOG = """\
# Version: v3.0.6.4 Platform: 14
# Raw,utcTimeMillis,TimeNanos
#   Fix,Provider,LatitudeDegrees,LongitudeDegrees,AltitudeMeters,SpeedMps,AccuracyMeters,BearingDegrees,\
UnixTimeMillis,SpeedAccuracyMps,BearingAccuracyDegrees,elapsedRealtimeNanos,VerticalAccuracyMeters,MockLocation
Fix,GPS,52.0116,4.3571,47.5,0.0,4.25,,1704103200000,0.2,,16124559129000,3.0,0
Raw,1704103200000,5
,
Fix,NLP,52.0117,4.3572,high,,15.5,90.0,1704103200500,,,16124559129000,2.5,1
NMEA,$GPGGA,100000,5200.696,N,00421.426,E,1,09,0.9,5.4,M,46.9,M,,,1704103200000
"""
UNKNOWN = 2147483647
RADIO_MESSAGES = [
    "[0001]< VOICE_REGISTRATION_STATE {1, 00dc, 0123abcd, 3, null, null, null, 0, null, null, null, null, null, 0, 1f}",
    "[0002]< OPERATOR {Net, Inc., Net, 20404}",
    "[0003]< RIL_REQUEST_GET_CELL_INFO_LIST [CellInfoGsm:{mRegistered=YES mTimeStampType=oem_ril mTimeStamp=5000ns"
    " CellIdentityGsm:{ mMcc=204 mMnc=4 mLac=220 mCid=43981} CellSignalStrengthGsm: ss=21 ber=99},"
    f" CellInfoLte:{{mRegistered=NO mTimeStamp=5000ns CellIdentityLte:{{ mMcc={UNKNOWN} mMnc={UNKNOWN} mCi={UNKNOWN}"
    f" mPci=77 mTac={UNKNOWN}}} CellSignalStrengthLte: ss=15 rsrp=-105 rsrq=-12 ta={UNKNOWN}}}]",
    "[0004]< GET_SIM_STATUS iccid=8931041234567890123",
    "[UNSL]< UNSOL_NITZ_TIME_RECEIVED 24/03/14,08:26:53+4,0",
    "[0005]< REQUEST_GET_NEIGHBORING_CELL_IDS  [dcabcd@14] [1f@25]",
    "got Location[gps 52.011600,4.357100 hAcc=5.0 et=+1h2m3s4ms alt=12.0 vel=0.0]",
]
RADIO_LOG = "".join(f"03-14 09:26:53.589  1102  1158 D RILJ    : {message}\n" for message in RADIO_MESSAGES)
ROADS = """\
id,oneway,speed_kmh,wkt
a,yes,50,"LINESTRING(4.35 52.01, 4.36 52.01)"
b,-1,,"LINESTRING(4.36 52.01, 4.36 52.02)"
c,no,32.5,"MULTILINESTRING((4.36 52.02, 4.37 52.02), (4.38 52.02, 4.39 52.02))"
"""
OSM = """\
<?xml version="1.0"?>
<osm version="0.6">
<node id="1" lon="4.350" lat="52.010"/><node id="2" lon="4.351" lat="52.010"/><node id="3" lon="4.351" lat="52.011"/>
<node id="5" lon="4.353" lat="52.011"/>
<node id="9000000000" lon="4.354" lat="52.011"><tag k="addr:street" v="Markt"/><tag k="addr:housenumber" v="87"/></node>
<way id="10"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/><tag k="maxspeed" v="30 mph"/>
<tag k="oneway" v="-1"/></way>
<way id="11"><nd ref="2"/><nd ref="3"/><nd ref="4"/><nd ref="5"/><nd ref="9000000000"/>
<tag k="highway" v="motorway"/></way>
<way id="12"><nd ref="1"/><nd ref="3"/><tag k="railway" v="tram"/></way>
<way id="13"><nd ref="1"/><nd ref="5"/><tag k="highway" v="proposed"/></way>
<way id="14"><nd ref="1"/><nd ref="2"/><nd ref="3"/><nd ref="1"/><tag k="landuse" v="residential"/></way>
<relation id="20"><member type="way" ref="10" role="from"/><member type="node" ref="2" role="via"/>
<member type="way" ref="11" role="to"/><tag k="type" v="restriction"/><tag k="restriction" v="no_left_turn"/>
<tag k="except" v="bicycle"/></relation>
<relation id="21"><member type="way" ref="10" role="from"/><tag k="type" v="restriction"/>
<tag k="restriction" v="no_u_turn"/></relation>
</osm>
"""
GEOLIFE_TRACK = """\
Geolife trajectory
WGS 84
Altitude is in Feet
Reserved 3
0,2,255,My Track,0,0,2,8421376
0
39.9,116.3,0,1000,39744.125,2008-10-23,03:00:00
39.91,116.31,0,-777,39744.1250578704,2008-10-23,03:00:05
400.1,116.31,0,-777,39744.1251157407,2008-10-23,03:00:10
"""
GEOLIFE_LABELS = "Start Time\tEnd Time\tTransportation Mode\n2008/10/23 03:00:00\t2008/10/23 03:10:00\tbus\n"
