"""The languages of devices: Davis consoles, the serial link, its logs and a console emulator."""
