
#include <eml_net.h>
static const float mynet_layer_0_biases[2] = { 0.689511f, 0.227218f };
static const float mynet_layer_0_weights[16] = { 0.872561f, -0.385281f, 0.727914f, -0.226555f, 0.253777f, -0.139336f, -0.373089f, 0.064878f, 0.293864f, 0.036535f, 0.100799f, -0.055043f, 0.133123f, -0.079796f, 0.070247f, -1.732387f };
static const float mynet_layer_1_biases[2] = { -0.723595f, 1.161263f };
static const float mynet_layer_1_weights[4] = { 0.451775f, 1.284435f, 1.369721f, 0.371062f };
static const float mynet_layer_2_biases[1] = { -0.614717f };
static const float mynet_layer_2_weights[2] = { -1.477269f, 0.691080f };
static float mynet_buf1[8];
static float mynet_buf2[8];
static const EmlNetLayer mynet_layers[3] = { 
{ 2, 8, mynet_layer_0_weights, mynet_layer_0_biases, EmlNetActivationRelu }, 
{ 2, 2, mynet_layer_1_weights, mynet_layer_1_biases, EmlNetActivationRelu }, 
{ 1, 2, mynet_layer_2_weights, mynet_layer_2_biases, EmlNetActivationIdentity } };
static EmlNet mynet = { 3, mynet_layers, mynet_buf1, mynet_buf2, 8 };

    int32_t
    mynet_predict(const float *features, int32_t n_features)
    {
        return eml_net_predict(&mynet, features, n_features);
    }
    

    int32_t
    mynet_regress(const float *features, int32_t n_features, float *out, int32_t out_length)
    {
        return eml_net_regress(&mynet, features, n_features, out, out_length);
    }
    

    float
    mynet_regress1(const float *features, int32_t n_features)
    {
        return eml_net_regress1(&mynet, features, n_features);
    }
    