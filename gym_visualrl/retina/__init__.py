"""The two-wheel robot of Shibata and Okabe, which catches a target seen on two retinas."""
